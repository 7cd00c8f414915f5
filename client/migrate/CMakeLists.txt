holdfast_library(migrate
    SOURCES cargo.cpp migration.cpp owner.cpp service.cpp settings.cpp
    PUBLIC handover PRIVATE channel process store wire)
