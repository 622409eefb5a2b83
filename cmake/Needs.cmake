# ladder_needs(<needs>)
#
# Reads a chapter's NEEDS, which is written as nvcc names architectures: 80 is sm_80 or later, and
# 90a is sm_90 alone. Sets `needs_number`, `needs_exactly` (true or false) and `needs_architectures`,
# which are those to compile for, given the build's `ladder_architectures`.
function(ladder_needs needs)
  if(NOT needs MATCHES "^([0-9]+)(a?)$")
    message(FATAL_ERROR "NEEDS is '${needs}'. Write a number such as 80 for that architecture or "
                        "later, or one such as 90a for that architecture alone.")
  endif()
  set(number ${CMAKE_MATCH_1})
  set(usable "")
  if(CMAKE_MATCH_2)
    set(exactly true)
    set(usable ${needs}-real)  # A plain 90a would also compile for sm_90, which has no wgmma.
  else()
    set(exactly false)
    foreach(architecture IN LISTS ladder_architectures)
      if(architecture GREATER_EQUAL number)
        list(APPEND usable ${architecture})
      endif()
    endforeach()
    if(NOT usable)
      set(usable ${number})
    elseif(LADDER_SHARE_PTX)
      ladder_keep_ptx_makers(usable)
    endif()
  endif()
  set(needs_number ${number} PARENT_SCOPE)
  set(needs_exactly ${exactly} PARENT_SCOPE)
  set(needs_architectures ${usable} PARENT_SCOPE)
endfunction()
