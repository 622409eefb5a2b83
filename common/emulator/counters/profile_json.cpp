/// @file
/// The format of `--counters-json`. Programs read these keys, so none may change.

#include <nlohmann/json.hpp>

#include "common/emulator/counters/arithmetic.hpp"
#include "common/emulator/counters/profile.hpp"

namespace ladder::emulator {
namespace {

using Json = nlohmann::json;

Json counts_as_json(const Counts& counts) {
  const auto values = std::to_array<std::pair<const char*, std::uint64_t>>({
      {"global_load_requests", counts.global_loads.requests},
      {"global_load_sectors", counts.global_loads.cost},
      {"global_store_requests", counts.global_stores.requests},
      {"global_store_sectors", counts.global_stores.cost},
      {"global_excess_sectors", counts.global_loads.excess + counts.global_stores.excess},
      {"global_atomic_requests", counts.global_atomics},
      {"shared_load_requests", counts.shared_loads.requests},
      {"shared_load_wavefronts", counts.shared_loads.cost},
      {"shared_load_bank_conflicts", counts.shared_loads.excess},
      {"shared_store_requests", counts.shared_stores.requests},
      {"shared_store_wavefronts", counts.shared_stores.cost},
      {"shared_store_bank_conflicts", counts.shared_stores.excess},
      {"shared_atomic_requests", counts.shared_atomics},
      {"tma_load_bytes", counts.tma_load_bytes},
      {"tma_store_bytes", counts.tma_store_bytes},
      {"global_bytes", counts.global_bytes()},
      {"flops", counts.flops},
      {"overlapped_flops", counts.overlapped_flops},
      {"instructions", counts.instructions},
      {"diverged_instructions", counts.diverged_instructions},
      {"branches", counts.branches},
      {"divergent_branches", counts.divergent_branches},
  });
  Json json;
  for (const auto& [key, value] : values) json[key] = value;
  return json;
}

}  // namespace

std::string Profile::json() const {
  Json json = counts_as_json(total);
  json["kernel"] = kernel;
  json["symbol"] = std::string(launch.kernel->entry->function->name);
  json["grid"] = launch.grid.of;
  json["block"] = launch.block.of;
  json["shared_bytes"] = launch.kernel->static_shared_bytes + launch.dynamic_shared_bytes;
  json["bytes_per_flop"] = static_cast<double>(total.global_bytes()) /
                           static_cast<double>(total.flops);  // null without FLOPs.
  json["busiest_sm_flops"] = busiest_sm_flops(launch);
  json["producer_flops"] = launch.producer_flops;
  json["registers"] = resources ? Json(resources->registers) : Json();
  json["stack_bytes"] = resources ? Json(resources->stack_bytes) : Json();
  json["spill_store_bytes"] = resources ? Json(resources->spill_store_bytes) : Json();
  json["spill_load_bytes"] = resources ? Json(resources->spill_load_bytes) : Json();
  json["occupancy"] = resources ? Json(occupancy.fraction) : Json();
  for (const auto& [source, counts, names] : lines) {
    Json& line = json["lines"].emplace_back(counts_as_json(counts));
    line["file"] = source.file;
    line["line"] = source.line;
    line["opcodes"] = names;
  }
  for (const auto& [name, counts] : opcodes) {
    const Json all = counts_as_json(counts);
    for (const auto& [key, value] : all.items()) {
      if (value != 0) json["opcodes"][name][key] = value;
    }
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ladder::emulator
