/// @file
/// The syntax that modules and function bodies have in common: numbers and variables.
#pragma once

#include "common/emulator/reader/module.hpp"

namespace ladder::emulator {

/// Reads a floating-point number, or sums and products of whole numbers.
Operand read_number(Lexer& lexer);

/// Returns a number's bits as a value of this type: `1.5` may stand for a float or for a double.
std::uint64_t bits_as(const Type& type, const Operand& number);

/// Returns the state space that a directive such as `.shared` names, or `generic` for any other.
Space space_named(std::string_view directive);

/// Reads one variable, from its state space to the end of its initialiser.
Variable read_variable(Lexer& lexer);

}  // namespace ladder::emulator
