/// @file
/// `grader LIBRARY RESULTS CASE...` loads a reader's compiled file, and runs it on the emulator.
/// That library takes the CUDA runtime and `common/core` from this program, so nothing large is
/// linked at a save.

#include <dlfcn.h>

#include "learn/grader/run_cases.hpp"
#include "learn/grader/tasks.hpp"

int main(int argc, char** argv) {
  using namespace ladder;
  return run_program("grader", [&] {
    if (argc < 4) throw Error(Exit::refused, "this program is a part of ./run learn");
    void* library = dlopen(argv[1], RTLD_NOW);
    const void* answer = library != nullptr ? dlsym(library, "ladder_answer") : nullptr;
    if (answer == nullptr) throw Error(Exit::refused, dlerror());
    return learn::run_cases(learn::form_of(*static_cast<const learn::Answer*>(answer)),
                            {argv + 2, argv + argc});
  });
}
