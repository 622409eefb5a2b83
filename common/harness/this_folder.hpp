/// @file
/// The one header that a chapter's main.cpp needs beside its own.
#pragma once

#include "common/harness/chapter.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "common/jobs/norm/binding.hpp"

namespace ladder {

/// The chapter being compiled, from its folder's name and its CMakeLists.txt.
constexpr Folder this_folder{LADDER_CHAPTER, LADDER_NEEDS, LADDER_SOURCE_HASH};

}  // namespace ladder
