file(GLOB sources CONFIGURE_DEPENDS *.c)
pitot_guest_module(pitot-markers ${sources})
target_link_options(pitot-markers PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/markers.map)
# Through a link, its origin is one folder deeper.
set_target_properties(pitot-markers PROPERTIES INSTALL_RPATH "$ORIGIN/..;$ORIGIN/../.." BUILD_RPATH "$ORIGIN/../..")

file(MAKE_DIRECTORY ${PITOT_BUILD_PRIVATE}/roctx)
foreach(name libroctx64.so libroctx64.so.4
             librocprofiler-sdk-roctx.so librocprofiler-sdk-roctx.so.0 librocprofiler-sdk-roctx.so.1)
    file(CREATE_LINK ../libpitot-markers.so ${PITOT_BUILD_PRIVATE}/roctx/${name} SYMBOLIC)
endforeach()
# The folder is on the program's library path. So one that has an older libpitot of its own gets the agent's instead.
file(CREATE_LINK ../../libpitot.so.1 ${PITOT_BUILD_PRIVATE}/roctx/libpitot.so.1 SYMBOLIC)
install(DIRECTORY ${PITOT_BUILD_PRIVATE}/roctx DESTINATION ${PITOT_PRIVATE_DIR})
