/// @file
/// The syntax of a PTX module, as the reader returns it. Every `string_view` points into the text.
///
/// A module can hold hundreds of kernels, of which a program launches a few. So `read_module` skips
/// the functions' bodies, and `read_body` reads one when it is needed.
#pragma once

#include <map>
#include <vector>

#include "common/emulator/reader/lexer.hpp"
#include "common/emulator/reader/types.hpp"

namespace ladder::emulator {

/// PTX's state spaces. `cluster` is `shared::cluster`, and `generic` is an access that names none.
enum class Space : std::uint8_t { generic, global, shared, cluster, local, param, constant };

struct Variable {
  /// A pointer within an initialiser. The symbol's address is added to the 8 bytes at `offset`.
  struct Pointer {
    std::size_t offset;
    std::string_view symbol;
  };

  std::string_view name;
  Space space = Space::generic;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  bool external = false;  ///< For shared memory, this means the launch's dynamic shared memory.
  bool managed = false;
  std::vector<std::uint8_t> initial;  ///< Its first bytes. The rest start as zeros.
  std::vector<Pointer> pointers;
};

struct Operand {
  enum class Kind : std::uint8_t {
    reg,       ///< `index` counts the body's registers.
    variable,  ///< `index` counts the body's variables.
    label,     ///< `index` is the statement that follows the label.
    name,      ///< A special register, or one of the module's variables or functions.
    integer,
    f32,  ///< `value` has the bits of a float.
    f64,
    sink,     ///< `_`
    vector,   ///< `{a, b}`
    pair,     ///< `a|b`
    list,     ///< `(a, b)`
    address,  ///< `[a+4]` or `[a, {x, y}]`
  };

  Kind kind = Kind::sink;
  bool negated = false;
  int index = 0;
  std::uint64_t value = 0;  ///< A number's bits, or what is added to a name or register.
  std::string_view name = {};
  std::string_view part = {};  ///< The `.x` of `%tid.x`.
  std::vector<Operand> items = {};
};

/// A place in the CUDA source, from a `.loc` directive.
struct Location {
  int file = 0;
  int line = 0;
  int caller = -1;  ///< The location at which this function was inlined, if it was.
};

struct Statement {
  Operand guard;  ///< The `@p` in front, or a sink.
  std::string_view opcode;
  std::vector<std::string_view> modifiers;  ///< Without their dots.
  std::vector<Operand> operands;
  int location = -1;
  bool labelled = false;
};

struct Body {
  std::vector<Statement> statements;  ///< The last one is always a `ret` without a guard.
  std::vector<std::uint8_t> register_bits;
  std::vector<Variable> variables;  ///< The function's results and parameters come first.
  std::vector<Location> locations;
  std::map<std::string_view, std::vector<Operand>> branch_tables;  ///< For `brx.idx`.
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  /// Such directives as `.maxntid 256, 1, 1`, by their names without the dot.
  std::map<std::string_view, std::vector<std::uint64_t>> directives;
  std::size_t body_at = 0;  ///< Where its body starts in the text, or 0 if it has none.
};

struct Module {
  std::string_view text;
  std::string_view target;  ///< Such as `sm_90a`.
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, Function> functions;
  std::map<int, std::string> files;
};

/// These two throw a SyntaxError if the text is not PTX that they understand.
Module read_module(std::string_view text);
Body read_body(const Module& module, const Function& function);

}  // namespace ladder::emulator
