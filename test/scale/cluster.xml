<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- 1,024 nodes of one rank each, on a two-level fat tree: 32 nodes a switch, 2:1 oversubscribed. -->
  <cluster id="cluster" prefix="node" suffix="" radical="0-1023" speed="1Gf" bw="100Gbps" lat="1us"
           topology="FAT_TREE" topo_parameters="2;32,32;1,16;1,1" loopback_bw="100GBps" loopback_lat="0"/>
</platform>
