ladder_chapter(NEEDS 90a TUNABLE SWEEPS --pdl)
