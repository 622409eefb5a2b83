# A script: writes the commit that SOURCE is at into FOLDER, as commit.hpp for C++ and as commit.txt
# for Python. Changes to what is not compiled, such as results and pages, do not make it "modified".

cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY "${SOURCE}"
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE
                RESULT_VARIABLE failed ERROR_QUIET)
if(DEFINED ENV{KERNEL_LADDER_COMMIT})  # For a copy of the tree without its history.
  set(commit "$ENV{KERNEL_LADDER_COMMIT}")
elseif(failed)
  set(commit unknown)
else()
  execute_process(COMMAND git status --porcelain -- *.cu *.cuh *.cpp *.hpp *.cmake *CMakeLists.txt
                          chapters/*.py library/*.py
                  WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE changes ERROR_QUIET)
  if(NOT changes STREQUAL "")
    string(APPEND commit "-modified")
  endif()
endif()
file(CONFIGURE OUTPUT "${FOLDER}/commit.hpp" CONTENT
     "#pragma once\nconstexpr const char* ladder_commit = \"@commit@\";\n" @ONLY)
file(CONFIGURE OUTPUT "${FOLDER}/commit.txt" CONTENT "@commit@\n" @ONLY)
