version: 1
causes:
  tray_empty: {because: my tray is empty, recovery: Please load my tray.}
actions:
  my_robot/action/Deliver:
    failed: I could not deliver the parcel
    field: error_code
    codes: {7: tray_empty, 9: canceled}
