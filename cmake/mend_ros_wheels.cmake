# The ROS wheels export include folders that they do not ship. A real ROS has them all.
# Include this after rosidl_generate_interfaces.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
foreach(target IN LISTS imported)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  foreach(folder IN LISTS folders)
    if(folders AND NOT EXISTS "${folder}")
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
    endif()
  endforeach()
endforeach()

# CMake refuses to export Python's include folders from a virtual environment inside the checkout.
set(target ${PROJECT_NAME}__rosidl_generator_py)
get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
if(folders)
  list(TRANSFORM folders REPLACE "^/.+" "$<BUILD_INTERFACE:\\0>")
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
endif()
