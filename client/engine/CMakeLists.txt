# The interfaces that adapters implement and faces call.
add_library(ports INTERFACE)
target_link_libraries(ports INTERFACE model)

holdfast_library(engine
    SOURCES aftermath.cpp chronicle.cpp commands.cpp contacts.cpp context.cpp engine.cpp fleet.cpp inspector.cpp intake.cpp
            inventory.cpp launcher.cpp ledger.cpp lifecycle.cpp numberings.cpp request.cpp tracker.cpp transfers.cpp views.cpp vigil.cpp
    PUBLIC ports
    PRIVATE policy)
target_sources(engine PRIVATE
    assignments.cpp desk.cpp early_uploads.cpp feeds.cpp mail.cpp moves.cpp noticeboard.cpp steward.cpp
    tally.cpp traffic.cpp wishes.cpp)
target_sources(engine PRIVATE departure.cpp lookout.cpp own_programs.cpp throttle.cpp timesheet.cpp)
