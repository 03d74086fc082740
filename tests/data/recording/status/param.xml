<?xml version="1.0" encoding="utf-8"?>
<Session>
  <Emulator TargetArchitecture="RISCV64Linux">
    <Processes><Process TargetBasePath="./" Command="status" CommandArguments=""/></Processes>
  </Emulator>
  <Simulator><System SimulationInsns="1G"/></Simulator>
  <Environment>
    <Dumper>
      <VisualizationDumper FileName="vis.log" EnableDump="1" EnableGzip="0"/>
      <TraceDumper FileName="dump.txt" EnableDump="0" EnableGzip="0" DefaultDetail="5"/>
    </Dumper>
    <OutputXML FileName="result.xml" Level="Detail"/>
  </Environment>
</Session>
