# Sends CUDA compiles and device links through `ptxtrack cc`. It needs no edit of the project:
#
#   cmake -B build -DCMAKE_PROJECT_INCLUDE=/path/to/ptxtrack-config.cmake
#
# In a project, `find_package(ptxtrack)` after project() does the same for that directory and those
# below it. It needs a Makefile or Ninja generator. -DPTXTRACK=OFF turns it off.

option(PTXTRACK "Record the resource usage of CUDA kernels" ON)
if(NOT PTXTRACK)
  return()
endif()

find_program(PTXTRACK_PROGRAM ptxtrack HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT PTXTRACK_PROGRAM)
  message(WARNING "ptxtrack is not on the PATH, so kernels are not recorded. Set PTXTRACK_PROGRAM.")
  set(ptxtrack_FOUND FALSE)
  return()
endif()

# CMake has no launcher for the device link.
foreach(_ptxtrack_rule CMAKE_CUDA_DEVICE_LINK_EXECUTABLE CMAKE_CUDA_DEVICE_LINK_LIBRARY)
  if("${${_ptxtrack_rule}}" MATCHES "^<CMAKE_CUDA_COMPILER>")
    set(${_ptxtrack_rule} "\"${PTXTRACK_PROGRAM}\" cc ${${_ptxtrack_rule}}")
  endif()
endforeach()
unset(_ptxtrack_rule)

if(CMAKE_VERSION VERSION_LESS 3.19)
  # This CMake cannot wait for the project, so only a cache that is set already stays behind.
  if(NOT CMAKE_CUDA_COMPILER_LAUNCHER MATCHES "ptxtrack;cc(;|$)")
    set(CMAKE_CUDA_COMPILER_LAUNCHER "${PTXTRACK_PROGRAM}" cc ${CMAKE_CUDA_COMPILER_LAUNCHER})
  endif()
  return()
endif()

# A compile runs as RULE_LAUNCH_COMPILE, then CUDA_COMPILER_LAUNCHER, then the compiler. A cache in
# either must come after ptxtrack: it then still sees a compiler, and its hits are recorded too.
function(_ptxtrack_go_first target directory)
  get_property(launcher TARGET "${target}" PROPERTY CUDA_COMPILER_LAUNCHER)
  string(REGEX REPLACE "[^;]*ptxtrack;cc(;|$)" "" launcher "${launcher}")
  get_property(rule TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT rule)
    get_property(rule DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_COMPILE)
  endif()
  if(NOT rule)
    get_property(rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  endif()

  if(NOT rule)
    list(PREPEND launcher "${PTXTRACK_PROGRAM}" cc)
  elseif(NOT rule MATCHES "ptxtrack\"? cc( |$)")
    # The rule is shell text, which may start by setting variables.
    if(rule MATCHES "^ *[A-Za-z_0-9]+=")
      set(rule "env ${rule}")
    endif()
    set_property(TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE
                 "\"${PTXTRACK_PROGRAM}\" cc ${rule}")
  endif()
  set_property(TARGET "${target}" PROPERTY CUDA_COMPILER_LAUNCHER ${launcher})
endfunction()

function(_ptxtrack_watch_directories)
  foreach(directory IN LISTS ARGN)
    get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_property(type TARGET "${target}" PROPERTY TYPE)
      if(NOT type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
        _ptxtrack_go_first("${target}" "${directory}")
      endif()
    endforeach()
    get_property(below DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
    _ptxtrack_watch_directories(${below})
  endforeach()
endfunction()

# Only at the end of the top directory has the project set all its launchers.
cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
  CALL _ptxtrack_watch_directories [[${CMAKE_CURRENT_SOURCE_DIR}]])")
