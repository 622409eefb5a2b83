ladder_chapter(NEEDS 90a SWEEPS --copy)
