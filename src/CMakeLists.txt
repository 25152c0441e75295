# A static library for each folder, linked as the include rules allow. A header is included by its folder and name, and
# each side finds only its own and the common ones.

add_library(headers INTERFACE)
target_include_directories(headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/common)

function(pitot_folder name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC headers ${ARGN})
endfunction()

add_subdirectory(common)
add_subdirectory(guest)
add_subdirectory(host)
