<?xml version="1.0"?>
<package format="3">
  <name>expexp_test_msgs</name>
  <version>0.0.0</version>
  <description>Actions with the names and result fields of Nav2's and MoveIt's, for the tests</description>
  <maintainer email="maintainers@expexp-ros.example">The expexp_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
