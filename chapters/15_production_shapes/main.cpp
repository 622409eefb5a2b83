#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::production {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm<fp16>, variants<fp16>),
                                      form(gemm<bf16>, variants<bf16>),
                                      kn_form(form(gemm_nn<fp16>, variants_nn<fp16>)),
                                      kn_form(form(gemm_nn<bf16>, variants_nn<bf16>))},
                            .takes_pdl = true,
                            .tuning_bucket =
                                [](Shape shape) {
                                  shape[0] = bucket(shape[0]);
                                  return shape;
                                },
                            .default_shape = {16, 4096, 14336},
                            .bench_suites = {"square", "llama", "other-models"},
                            .bench_against_all = true,
                            .bench_briefly = {{"bf16", {"middle", "narrow", "unaligned"}},
                                              {"fp16", {"decode"}, {}, "portable"},
                                              {"fp16-kn", {"decode"}, {{4096, 4096, 4096}}}}});

}  // namespace ladder::production
