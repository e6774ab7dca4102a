tests:
  - name: ten minutes without a consumer
    events:
      - {event: rabbitmq.queue, with: {cluster: prod, vhost: /, name: mail, bindings: 2, messages: 40, consumers: 0}, repeat: 12, every: 1m}
      - {at: 12m, event: rabbitmq.queue, with: {cluster: prod, vhost: /, name: mail, bindings: 2, messages: 3, consumers: 1}}
    expect:
      - {at: 10m, state: firing, message: "Nobody reads mail on prod, which holds 40 messages"}
      - {at: 12m, state: resolved}

  - name: to delete the queue resolves it too
    events:
      - {event: rabbitmq.queue, with: {cluster: prod, vhost: /, name: mail, bindings: 2, messages: 40, consumers: 0}, repeat: 12, every: 1m}
    expect:
      - {at: 10m, state: firing}
      - {at: 16m, state: resolved}

  - name: queues that are empty, unbound, read or meant to wait
    events:
      - {at: 0s, event: rabbitmq.queue, with: {name: idle, bindings: 1, messages: 0, consumers: 0}, repeat: 15, every: 1m}
      - {at: 0s, event: rabbitmq.queue, with: {name: parked, bindings: 0, messages: 9, consumers: 0}, repeat: 15, every: 1m}
      - {at: 0s, event: rabbitmq.queue, with: {name: busy, bindings: 1, messages: 9, consumers: 2}, repeat: 15, every: 1m}
      - {at: 0s, event: rabbitmq.queue, with: {name: mail_dead_letters, bindings: 1, messages: 9, consumers: 0}, repeat: 15, every: 1m}
    until: 30m
    expect: []
