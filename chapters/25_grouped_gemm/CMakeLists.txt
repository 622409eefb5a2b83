ladder_chapter(NEEDS 80 PART hopper 90a fp8 89 STEPS_NEED 90a
               SWEEPS "--dtype fp16 --geglu --pdl" "--dtype e4m3fn --pdl" "--dtype e4m3fn --swiglu")
