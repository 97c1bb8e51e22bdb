<?xml version="1.0" encoding="UTF-8"?>
<!--
The simulated system's nodes receive over UDP on the loopback interface, and not over shared memory.
A node that is killed while it receives leaves its shared-memory port behind. Fast DDS publishers go
on writing to that one, so the node that replaces it hears nothing.
-->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="expexp_ros_loopback" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator>
          <udpv4>
            <address>127.0.0.1</address>
          </udpv4>
        </locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
