#include "common/emulator/machine/path_order.hpp"

#include <algorithm>
#include <set>

namespace ladder::emulator {
namespace {

/// A basic block is a run of statements that is entered only at its top, and left only at its end.
struct BasicBlock {
  int first;
  int end;
  std::vector<int> next = {};
  std::vector<int> previous = {};  ///< Without the latches.
  std::vector<int> latches = {};   ///< The blocks that branch back to this one.
};

std::vector<BasicBlock> find_blocks(const Body& body) {
  std::vector<BasicBlock> blocks;
  std::vector<int> block_of;
  bool ended = true;
  for (int i = 0; const Statement& statement : body.statements) {
    if (ended || statement.labelled) blocks.push_back({i, i});
    blocks.back().end = ++i;
    block_of.push_back(static_cast<int>(blocks.size()) - 1);
    const std::string_view opcode = statement.opcode;
    ended = opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit";
  }
  for (BasicBlock& block : blocks) {
    const Statement& last = body.statements[block.end - 1];
    const auto link = [&](const Operand& to) {
      if (to.kind == Operand::Kind::label) block.next.push_back(block_of[to.index]);
    };
    for (const Operand& operand : last.operands) {
      link(operand);
      const auto table = body.branch_tables.find(operand.name);
      if (table != body.branch_tables.end()) std::ranges::for_each(table->second, link);
    }
    const bool leaves = !block.next.empty() || last.opcode == "ret" || last.opcode == "exit";
    if (!leaves || last.guard.kind != Operand::Kind::sink)
      block.next.push_back(block_of[block.end]);
  }
  return blocks;
}

/// Searches depth first. An edge to a block whose search is still open closes a loop.
void find_latches(std::vector<BasicBlock>& blocks) {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(blocks.size());
  std::vector<std::pair<int, std::size_t>> stack{{0, 0}};
  states[0] = State::open;
  while (!stack.empty()) {
    const int from = stack.back().first;
    if (stack.back().second == blocks[from].next.size()) {
      states[from] = State::done;
      stack.pop_back();
      continue;
    }
    const int to = blocks[from].next[stack.back().second++];
    (states[to] == State::open ? blocks[to].latches : blocks[to].previous).push_back(from);
    if (states[to] != State::unseen) continue;
    states[to] = State::open;
    stack.emplace_back(to, 0);
  }
}

/// A loop is its head, and the blocks from which a latch is reached without passing the head.
std::set<int> loop_of(const std::vector<BasicBlock>& blocks, int head) {
  std::set<int> loop{head};
  std::vector<int> rest = blocks[head].latches;
  while (!rest.empty()) {
    const int block = rest.back();
    rest.pop_back();
    if (!loop.insert(block).second) continue;
    rest.insert(rest.end(), blocks[block].previous.begin(), blocks[block].previous.end());
    rest.insert(rest.end(), blocks[block].latches.begin(), blocks[block].latches.end());
  }
  return loop;
}

/// Sorts topologically. Where a tangle of `goto`s allows no such order, the text's order decides.
std::vector<int> sorted(const std::vector<std::vector<int>>& successors) {
  std::vector<int> awaited(successors.size());
  for (const auto& list : successors) {
    for (const int block : list) ++awaited[block];
  }
  std::set<std::pair<bool, int>> rest;  // Those that wait for nothing come first.
  for (int block = 0; block < std::ssize(awaited); ++block) rest.emplace(awaited[block] > 0, block);
  std::vector<int> order;
  while (!rest.empty()) {
    order.push_back(rest.extract(rest.begin()).value().second);
    for (const int block : successors[order.back()]) {
      if (--awaited[block] == 0 && rest.erase({true, block}) != 0) rest.emplace(false, block);
    }
  }
  return order;
}

}  // namespace

PathOrder::PathOrder(const Body& body) : ranks(body.statements.size()) {
  std::vector<BasicBlock> blocks = find_blocks(body);
  find_latches(blocks);
  std::vector<std::vector<int>> successors(blocks.size());
  for (int block = 0; block < std::ssize(blocks); ++block) {
    for (const int before : blocks[block].previous) successors[before].push_back(block);
    if (blocks[block].latches.empty()) continue;
    const std::set<int> loop = loop_of(blocks, block);
    for (const int member : loop) {
      for (const int outside : blocks[member].next) {
        const auto& back = blocks[outside].latches;
        if (loop.contains(outside) || std::ranges::find(back, member) != back.end()) continue;
        for (const int latch : blocks[block].latches) successors[latch].push_back(outside);
      }
    }
  }
  int rank = 0;
  for (const int block : sorted(successors)) {
    for (int i = blocks[block].first; i < blocks[block].end; ++i) ranks[i] = rank += 2;
  }
  for (const BasicBlock& head : blocks) {
    for (const int latch : head.latches) {
      loop_ends[head.first] = std::max(loop_ends[head.first], ranks[blocks[latch].end - 1] + 1);
    }
  }
}

}  // namespace ladder::emulator
