/// @file
/// Control flow: `bra`, `brx.idx`, `call`, `ret`, `exit` and `trap`. When a warp's lanes disagree
/// at a branch, they *diverge* into two paths, which run one after the other.

#include "common/emulator/instructions/system_calls.hpp"
#include "common/emulator/machine/program.hpp"
#include "common/emulator/machine/report.hpp"

namespace ladder::emulator {
namespace {

struct Jump {
  Jump(const Decoder& d, const Operand& label) {
    require(label.kind == Operand::Kind::label);
    target = &d.routine.code[label.index];
    rank = d.rank_after_branch_to(label.index);
  }

  void operator()(Warp& warp, Mask lanes) const {
    if (lanes != warp.path.lanes) return warp.divert({lanes, target, warp.path.frame, rank});
    warp.path.next = target;
    warp.path.rank = rank;
    if (rank >= 0) note_loop(warp);
  }

  const Instruction* target;
  int rank;
};

/// Calls `visit(value, lanes)` for each value that a register has in these lanes.
template <typename T, typename Visit>
void for_each_value(const Register& values, Mask lanes, const Visit& visit) {
  while (lanes != 0) {
    const T value = values.get<T>(first_lane(lanes));
    const Mask same = lanes & lanes_where([&](int lane) { return values.get<T>(lane) == value; });
    visit(value, same);
    lanes &= ~same;
  }
}

Action branch_by_table(Decoder& d) {
  const auto table = d.routine.body.branch_tables.find(d.operand(1).name);
  require(d.has("idx") && table != d.routine.body.branch_tables.end());
  std::vector<Jump> jumps;
  for (const Operand& label : table->second) jumps.emplace_back(d, label);
  return [jumps, index = d.steering(d.operand(0))](Warp& warp, Mask lanes) {
    for_each_value<u32>(warp[index], lanes, [&](u32 i, Mask same) {
      if (i >= jumps.size()) fault(warp, first_lane(same), "branches past the end of a table");
      jumps[i](warp, same);
    });
  };
}

/// An argument or a result of a call is a `.param` variable, in the caller's part of the stack.
struct Passed {
  u64 offset;
  u64 bytes;
};

std::vector<Passed> passed_in(const Routine& routine, const Operand& list) {
  std::vector<Passed> passed;
  for (const Operand& item : list.items) {
    require(item.kind == Operand::Kind::variable);
    passed.push_back({routine.offsets[item.index], routine.body.variables[item.index].bytes});
  }
  return passed;
}

std::byte* on_stack(const Warp& warp, int lane, u64 offset) {
  return warp.stack.data + lane * warp.stack.lane_stride + offset;
}

bool sizes_match(const std::vector<Passed>& passed, const std::vector<Variable>& declared) {
  return std::ranges::equal(passed, declared, {}, &Passed::bytes, &Variable::bytes);
}

struct Call {
  std::vector<Passed> results;
  std::vector<Passed> arguments;

  void enter(Warp& warp, Mask lanes, const Function* function) const {
    if (function == nullptr || function->is_kernel || function->body_at == 0 ||
        !sizes_match(results, function->results) || !sizes_match(arguments, function->parameters)) {
      fault(warp, first_lane(lanes),
            "calls through a pointer that is not to a device function of this type");
    }
    const Frame& caller = *warp.path.frame;
    const Routine& routine = caller.routine.program->routine(*function);
    const auto frame = std::make_shared<Frame>(routine, warp, warp.path.frame);
    if (!results.empty()) frame->result_at = caller.stack_at + results[0].offset;
    for (const int lane : each(lanes)) {
      for (std::size_t i = results.size(); const auto& [offset, bytes] : arguments) {
        std::memcpy(on_stack(warp, lane, frame->stack_at + routine.offsets[i++]),
                    on_stack(warp, lane, caller.stack_at + offset), bytes);
      }
    }
    warp.divert({lanes, routine.code.data(), frame});
  }

  void run(Warp& warp, int lane, const SystemCall& system_call) const {
    std::byte* const own = on_stack(warp, lane, warp.path.frame->stack_at);
    std::vector<u64> values;
    for (const auto& [offset, bytes] : arguments) {
      std::memcpy(&values.emplace_back(), own + offset, std::min(bytes, sizeof(u64)));
    }
    const u64 result = system_call.run(warp, lane, values);
    for (const auto& [offset, bytes] : results)
      std::memcpy(own + offset, &result, std::min(bytes, sizeof result));
  }
};

Action call_function(Decoder& d) {
  int next = 0;
  const auto list = [&] {
    const bool present = next < d.operand_count() && d.operand(next).kind == Operand::Kind::list;
    return present ? passed_in(d.routine, d.operand(next++)) : std::vector<Passed>{};
  };
  Call call{list(), {}};
  const Operand& callee = d.operand(next++);
  call.arguments = list();
  require(call.results.size() <= 1);
  const Program& program = *d.routine.program;
  const auto& functions = program.module().functions;

  if (callee.kind == Operand::Kind::reg) {  // A virtual call, or one through a pointer.
    d.operand(next);                        // Its prototype.
    for (const auto& [name, function] : functions) {
      if (!function.is_kernel && function.body_at != 0) d.routine.callees.push_back(&function);
    }
    return [call, &program, pointer = d.steering(callee)](Warp& warp, Mask lanes) {
      for_each_value<u64>(warp[pointer], lanes, [&](u64 address, Mask same) {
        call.enter(warp, same, program.function_at(address));
      });
    };
  }
  const auto found = functions.find(callee.name);
  if (found != functions.end() && found->second.body_at != 0) {
    d.routine.callees.push_back(&found->second);
    return [call, function = &found->second](Warp& warp, Mask lanes) {
      call.enter(warp, lanes, function);
    };
  }
  const SystemCall* system_call = find_system_call(callee.name);
  require(system_call != nullptr && system_call->arguments == call.arguments.size());
  return [call, system_call](Warp& warp, Mask lanes) {
    for (const int lane : each(lanes)) call.run(warp, lane, *system_call);
  };
}

void return_from_function(Warp& warp, Mask lanes) {
  const Frame& frame = *warp.path.frame;
  if (!frame.caller) return exit_lanes(warp, lanes);
  for (const Variable& result : frame.routine.function->results) {
    for (const int lane : each(lanes)) {
      std::memcpy(on_stack(warp, lane, frame.result_at), on_stack(warp, lane, frame.stack_at),
                  result.bytes);
    }
  }
  warp.divert({lanes, frame.call + 1, frame.caller});
}

}  // namespace

Action decode_control(Decoder& d) {
  if (d.is({"bra", "brx", "call", "ret"})) d.has("uni");
  if (d.opcode == "bra") return Jump(d, d.operand(0));
  if (d.opcode == "brx") return branch_by_table(d);
  if (d.opcode == "call") return call_function(d);
  if (d.opcode == "ret") return return_from_function;
  if (d.opcode == "exit") return exit_lanes;
  if (d.is({"trap", "brkpt"}))
    return [](Warp& warp, Mask lanes) { fault(warp, first_lane(lanes), "runs a trap"); };
  if (d.opcode != "nanosleep") return {};
  d.ignore_all();
  return do_nothing;
}

}  // namespace ladder::emulator
