ladder_chapter(NEEDS 75 TUNABLE
               USES 08_tensor_cores 10_async_copies 13_persistent_clusters 14_decode 23_tile_scheduling
               PART portable 80
               SWEEPS "--dtype bf16" --pdl --kn)
