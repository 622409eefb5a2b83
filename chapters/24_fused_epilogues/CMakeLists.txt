ladder_chapter(NEEDS 75
               USES 15_production_shapes 16_fp8_block_scaling 17_fp8_wgmma
               PART hopper 90a portable 80 fp8 89 fp8_wgmma 90a
               SWEEPS "--dtype fp16 --geglu --pdl" --kn "--bias-residual --pdl"
                      "--dtype fp16 --bias-residual-kn" "--dtype e4m3fn --pdl" --bias-residual-fp8-to-fp16)
if(LADDER_FEW_FUSED_TILES)
  target_compile_definitions(24_fused_epilogues_hopper_kernels PUBLIC LADDER_FEW_FUSED_TILES)
endif()
