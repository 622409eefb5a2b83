ladder_chapter(NEEDS 90a TUNABLE SWEEPS "--dtype bf16" --pdl --kn)
