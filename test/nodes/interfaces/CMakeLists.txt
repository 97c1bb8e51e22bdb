cmake_minimum_required(VERSION 3.20)
project(expexp_test_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})
include(../../../cmake/mend_ros_wheels.cmake)
ament_package()
