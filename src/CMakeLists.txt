# A static library for each folder, linked as the include rules allow.

add_library(headers INTERFACE)
target_include_directories(headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

function(pitot_folder name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC headers ${ARGN})
endfunction()

# Loaded into the traced program: libc only.

pitot_folder(base)
pitot_folder(model base)
pitot_folder(transport model)
pitot_folder(metrics base)
pitot_folder(perf base)
pitot_folder(core transport metrics)

add_library(libpitot SHARED $<TARGET_OBJECTS:core> $<TARGET_OBJECTS:base>)
add_library(Pitot::pitot ALIAS libpitot)
target_link_libraries(libpitot PRIVATE $<BUILD_INTERFACE:transport> $<BUILD_INTERFACE:metrics>)
target_include_directories(libpitot INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/core/libpitot.map)
target_link_options(libpitot PRIVATE LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions)
set_target_properties(libpitot PROPERTIES
    OUTPUT_NAME pitot EXPORT_NAME pitot VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${version_script}
    LIBRARY_OUTPUT_DIRECTORY ${PITOT_BUILD_PRIVATE}/..)
pitot_make_guest(libpitot)
install(TARGETS libpitot EXPORT Pitot)

# libpitot comes before the static libraries, so that its public functions are never linked in a second time.
# With link-time optimisation that holds only if it is not linked "as needed".
function(pitot_guest_module name)
    add_library(${name} MODULE ${ARGN})
    target_link_libraries(${name} PRIVATE -Wl,--push-state,--no-as-needed libpitot -Wl,--pop-state base)
    pitot_make_guest(${name})
    pitot_install_privately(${name})
endfunction()

file(GLOB agent_sources CONFIGURE_DEPENDS agent/*.c)
pitot_guest_module(pitot-agent ${agent_sources})
target_link_libraries(pitot-agent PRIVATE transport)

set(PITOT_GENERATORS ${CMAKE_CURRENT_SOURCE_DIR}/adapters/generators)
file(GLOB PITOT_GENERATOR_FILES CONFIGURE_DEPENDS ${PITOT_GENERATORS}/*.py)
pitot_add_subdirectories(adapters)

# The command.

find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET GLOBAL yajl)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)

add_custom_command(
    OUTPUT perfetto.pb-c.c perfetto.pb-c.h
    COMMAND ${PROTOC_C} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR}/export perfetto.proto
    DEPENDS export/perfetto.proto)

file(GLOB page_files CONFIGURE_DEPENDS export/page/*)
add_custom_command(
    OUTPUT page.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=page.c -P ${CMAKE_CURRENT_SOURCE_DIR}/export/page/embed.cmake
    DEPENDS ${page_files})

pitot_folder(support base m ${CSV_LIBRARY} ${IBERTY_LIBRARY} PkgConfig::UTF8PROC)
pitot_folder(tracefile model support PkgConfig::ZSTD)
pitot_folder(inputs metrics support PkgConfig::YAML PkgConfig::YAJL)
pitot_folder(recorder transport tracefile inputs perf PkgConfig::DW)
target_compile_definitions(recorder PRIVATE PRIVATE_DIRECTORY_FROM_BIN="${PITOT_PRIVATE_FROM_BIN}")
pitot_folder(analysis tracefile metrics)
pitot_folder(findings analysis)
pitot_folder(export findings PkgConfig::SQLITE PkgConfig::PROTOBUF_C)
target_sources(export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/perfetto.pb-c.c ${CMAKE_CURRENT_BINARY_DIR}/page.c)
target_include_directories(export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main.c$")
add_library(cli STATIC ${cli_sources})
target_link_libraries(cli PUBLIC recorder export)
add_executable(pitot cli/main.c)
target_link_libraries(pitot PRIVATE cli)
target_compile_definitions(pitot PRIVATE VERSION_TEXT="${PROJECT_VERSION}")
set_target_properties(pitot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PITOT_BUILD_BIN})
install(TARGETS pitot)
add_subdirectory(cli/describe)
