ladder_chapter(NEEDS 90a TUNABLE PORTABLE_STEPS 1 SWEEPS "--dtype bf16" --pdl)
