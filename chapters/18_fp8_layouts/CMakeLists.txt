ladder_chapter(NEEDS 90a USES 17_fp8_wgmma
               SWEEPS --fast "--dtype e4m3fn" "--dtype e4m3fn --fast")
