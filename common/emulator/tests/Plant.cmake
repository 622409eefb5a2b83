# A script: copies the file SOURCE to TARGET, with the edit that the script EDIT describes.

cmake_minimum_required(VERSION 3.25)

include("${EDIT}")
file(READ "${SOURCE}" text)
# If the text is gone, the reader may be doing an exercise. The build goes on, and the test fails.
string(REPLACE "${right}" "${wrong}" text "${text}")
file(WRITE "${TARGET}" "${text}")
