"""Why a robot that navigates with Nav2 is stuck, has failed, or never started."""
