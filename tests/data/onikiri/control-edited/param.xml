<?xml version="1.0" encoding="utf-8"?>
<Session>
  <Emulator TargetArchitecture="RISCV64Linux">
    <Processes><Process TargetBasePath="./" Command="control" CommandArguments=""/></Processes>
  </Emulator>
  <Simulator><System SimulationInsns="1G"/><Configurations><DefaultConfiguration><Parameter><Cache Name="cacheL1D" /></Parameter></DefaultConfiguration></Configurations></Simulator>
  <Environment>
    <Dumper><VisualizationDumper FileName="vis.log" EnableDump="1" EnableGzip="0"/></Dumper>
    <OutputXML FileName="result.xml" Level="Detail"/>
  </Environment>
</Session>
