#include "common/harness/this_folder.hpp"
