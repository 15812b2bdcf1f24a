- id: tiling-tui-check
  name: Check Ascend C operators
  description: Follows each changed operator over a sweep of shapes, with no NPU and no CANN.
  entry: tiling-tui check
  language: python
  files: (^|/)op_(host|kernel)/.*\.(cpp|cc|h|hpp)$|\.asc$
  exclude: (^|/)build_out/
  require_serial: true
