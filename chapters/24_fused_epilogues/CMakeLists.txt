ladder_chapter(NEEDS 75
               USES 15_production_shapes 16_fp8_block_scaling 17_fp8_wgmma)
