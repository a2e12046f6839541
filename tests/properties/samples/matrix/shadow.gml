graph [
  directed 0
  node [ id 0 host_bandwidth_up "1 Gbit" ]
  node [ id 1 ]
  node [ id 2 ]
  edge [ source 0 target 0 latency "2 ms" ]
  edge [ source 0 target 1 latency "10 ms" packet_loss 0.01 ]
  edge [ source 1 target 2 latency "25 ms" ]
]
