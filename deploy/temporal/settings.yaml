# Dynamic configuration for a Temporal cluster that serves forewarn alone.

# The only call that the server would make to the outside.
frontend.enableServerVersionCheck:
  - value: false

# A study is many short steps, and the defaults put a wait before each.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
history.transferProcessorMaxPollRPS:
  - value: 500
history.timerProcessorMaxTimeShift:
  - value: 100ms
history.workflowIdReuseMinimalInterval:
  - value: 0s

# A client can miss the close of a workflow, and learns of it only when its poll ends.
history.longPollExpirationInterval:
  - value: 2s
