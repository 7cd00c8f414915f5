# The interfaces that adapters implement and faces call.
add_library(ports INTERFACE)
target_link_libraries(ports INTERFACE model)

holdfast_library(engine
    SOURCES aftermath.cpp assignments.cpp chronicle.cpp commands.cpp contacts.cpp context.cpp departure.cpp desk.cpp
            disk_gauge.cpp disk_guard.cpp disk_usage.cpp early_uploads.cpp engine.cpp feeds.cpp fleet.cpp foresight.cpp
            identifiers.cpp idle_reasons.cpp inspector.cpp intake.cpp inventory.cpp launcher.cpp ledger.cpp
            lifecycle.cpp lookout.cpp mail.cpp moves.cpp noticeboard.cpp numberings.cpp outage_trials.cpp overdue.cpp
            own_programs.cpp pairing_scores.cpp request.cpp state_summary.cpp steward.cpp tally.cpp throttle.cpp
            timed_pauses.cpp timesheet.cpp tracker.cpp traffic.cpp transfers.cpp views.cpp vigil.cpp wishes.cpp
    PUBLIC ports
    PRIVATE policy)
