holdfast_test(project_test SOURCES allot_test.cpp project_test.cpp toy_site.cpp PRIVATE project wire NEEDS holdfast-project)
