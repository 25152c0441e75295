# Doubles of HIP on a machine with devices and of AMD's register library, and the programs that the tests run on those
# and on the real runtimes.
if(NOT TARGET pitot-hip)
    return()
endif()

add_library(hip_register_double SHARED register.c)
set_target_properties(hip_register_double PROPERTIES OUTPUT_NAME rocprofiler-register SOVERSION 0)

add_library(hip_double SHARED device.c runtime.c tracer.c)
target_link_libraries(hip_double PRIVATE hip_headers hip_register_double)
target_link_options(hip_double PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime.map)
set_target_properties(hip_double PROPERTIES OUTPUT_NAME amdhip64 VERSION 6.3.0 SOVERSION 6)

add_executable(hip_work work.c)
target_link_libraries(hip_work PRIVATE hip_headers hip_double roctx64)

find_library(HIP5_LIBRARY libamdhip64.so.5)
find_library(HIP6_LIBRARY libamdhip64.so.6 HINTS ${PROJECT_SOURCE_DIR}/build/hip6/lib /opt/rocm/lib)
foreach(major 5 6)
    if(HIP${major}_LIBRARY)
        add_executable(hip${major}_calls calls.c)
        add_library(hip${major}_plugin MODULE calls.c)
        foreach(target hip${major}_calls hip${major}_plugin)
            target_link_libraries(${target} PRIVATE hip_headers ${HIP${major}_LIBRARY})
            target_link_options(${target} PRIVATE LINKER:--allow-shlib-undefined)
        endforeach()
    endif()
endforeach()
