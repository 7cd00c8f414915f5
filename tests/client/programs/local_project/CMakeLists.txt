holdfast_test(local_project_test SOURCES assign_work_test.cpp project_test.cpp toy_site.cpp PRIVATE local_project formats NEEDS holdfast-project)
