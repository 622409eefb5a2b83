/// @file
/// Whatever text the PTX reader gets, it returns a module or throws an error. It never crashes.

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <sstream>

#include "common/emulator/emulator.hpp"
#include "common/emulator/machine/program.hpp"

namespace ladder::emulator {
namespace {

/// Reads and decodes every kernel, and returns the error, or "" if there is none.
std::string error_in(const std::string& text) {
  try {
    Program program(text);
    for (const auto& [name, function] : program.module().functions) {
      if (function.is_kernel) program.kernel(name);
    }
  } catch (const SyntaxError& error) {
    return error.what();
  } catch (const Lack& lack) {
    return lack.what();
  }
  return "";
}

/// Makes one edit, of a kind that keeps most of the text readable.
void damage(std::string& text, std::mt19937& random) {
  constexpr std::array insertions{"{",
                                  "}",
                                  "[",
                                  "]",
                                  "(",
                                  ")",
                                  ";",
                                  ",",
                                  "\"",
                                  "/*",
                                  "|",
                                  "!",
                                  "-",
                                  "@",
                                  "_",
                                  "%r1",
                                  "0",
                                  "%",
                                  "{}",
                                  "[]",
                                  "()",
                                  ".v4",
                                  ".b8",
                                  ".pred",
                                  ".f16x2",
                                  "<9999999999>",
                                  "99999999999999999999",
                                  "\xff"};
  const auto place = [&] { return random() % text.size(); };
  const auto word_at = [&](std::size_t at) {
    const std::size_t start = std::min(text.find_first_of(" \t.,", at), text.size() - 1);
    return std::pair{start, text.find_first_of(" \t.,;\n", start + 1) - start};
  };
  const auto [start, length] = word_at(place());
  const auto [other, other_length] = word_at(place());
  switch (random() % 16) {
    case 0:
      text.resize(place() + 1);
      break;
    case 1:
      text[place()] = static_cast<char>(random());
      break;
    case 2:
    case 3:
      text.erase(start + 1, length);
      break;
    case 4:
    case 5:
    case 6:
      text.insert(start, insertions[random() % insertions.size()]);
      break;
    default:
      text.replace(start, length, text.substr(other, other_length));
  }
}

TEST(Reader, NamesTheLineOfAnError) {
  EXPECT_THAT(error_in(".version 9.0\n.target sm_90\n.entry k() {\nadd.s32 %r1, [;\n}"),
              testing::HasSubstr("line 4"));
}

TEST(Reader, DamagedTextGivesAnErrorAndNeverACrash) {
  std::mt19937 random(1);
  int errors = 0;
  int rounds = 0;
  for (const char* path : {LADDER_SAMPLES}) {
    std::stringstream whole;
    whole << std::ifstream(path).rdbuf();
    ASSERT_GT(whole.str().size(), 10'000U) << path;
    ASSERT_EQ(error_in(whole.str()), "") << path;
    for (int round = 0; round < 300; ++round, ++rounds) {
      std::string text = whole.str();
      for (int edits = 1 + round % 4; edits > 0; --edits) damage(text, random);
      errors += error_in(text).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(errors, rounds / 10);
  EXPECT_LT(errors, rounds) << "some damage must get past the reader, to the decoder";
}

}  // namespace
}  // namespace ladder::emulator
