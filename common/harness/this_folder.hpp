/// @file
/// What a chapter's main.cpp needs to register itself, beside the binding of its operation.
#pragma once

#include "common/harness/binding.hpp"

namespace ladder {

/// The chapter being compiled, from its folder's name and its CMakeLists.txt.
constexpr Folder this_folder{LADDER_CHAPTER,        {LADDER_NEEDS, LADDER_NEEDS_EXACTLY},
                             LADDER_SOURCE_HASH,    LADDER_EMULATED,
                             LADDER_PORTABLE_STEPS, {LADDER_STEPS_NEED, LADDER_STEPS_NEED_EXACTLY}};

}  // namespace ladder
