display_name: Console
type: console
description: Serves the API by which people and programs see and steer Reflex.

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]

tests:
  config: {endpoint: "127.0.0.1:0", token: test}
