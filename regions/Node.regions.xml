<?xml version="1.0" encoding="utf-8"?>
<!--
  The start-up of a Node.js program, from the node.bootstrap and v8 trace categories.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Node" FriendlyName="Node.js" Guid="{3eff8639-92c9-44f0-a994-589b733fde38}">

    <!-- Browsers log the v8 category too. -->
    <Requires><Event Provider="node"/></Requires>

    <!-- Node may log these two milestones twice; under the launch rules they count once. -->
    <Region Name="Node.Platform" FriendlyName="Platform start" Guid="{88d3355e-5739-431e-98ff-22e37e762854}">
      <Start><Event Provider="node.bootstrap" Name="nodeStart"/></Start>
      <Stop><Event Provider="node.bootstrap" Name="v8Start"/></Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#803E75</Color> <ProcessDependent>true</ProcessDependent>
      </Metadata>
    </Region>

    <!-- V8 restores its isolate from the snapshot. -->
    <Region Name="Node.Isolate" FriendlyName="V8 start" Guid="{0ab05af3-ee39-4f29-8879-33025515cf14}">
      <Start><Event Provider="node.bootstrap" Name="v8Start"/></Start>
      <Stop><Event Provider="node.bootstrap" Name="environment"/></Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#4A90E2</Color> <ProcessDependent>true</ProcessDependent>
      </Metadata>
    </Region>

    <!-- Node's own JavaScript. This and the next two occur again on each worker thread. -->
    <Region Name="Node.Bootstrap" FriendlyName="Bootstrap" Guid="{69960de7-6a70-4249-a348-d0e11ee04aeb}">
      <Start><Event Provider="node.bootstrap" Name="environment"/></Start>
      <Stop><Event Provider="node.bootstrap" Name="bootstrapComplete"/></Stop>
      <Match><Event TID="true"/></Match>
      <Metadata><Color>#F78FB3</Color> <ProcessDependent>true</ProcessDependent></Metadata>
    </Region>

    <!-- The program's top level, with the modules that it loads. -->
    <Region Name="Node.Script" FriendlyName="Main script" Guid="{1c9b1cde-19b4-4051-a7eb-333c399d49a6}">
      <Start><Event Provider="node.bootstrap" Name="bootstrapComplete"/></Start>
      <Stop><Event Provider="node.bootstrap" Name="loopStart"/></Stop>
      <Match><Event TID="true"/></Match>
      <Metadata><Color>#56B4E9</Color> <ProcessDependent>true</ProcessDependent></Metadata>
    </Region>

    <!-- Until there is nothing left to wait for. -->
    <Region Name="Node.Loop" FriendlyName="Event loop" Guid="{ec9702dd-e254-48a9-a621-ebfaf2723f9c}">
      <Start><Event Provider="node.bootstrap" Name="loopStart"/></Start>
      <Stop><Event Provider="node.bootstrap" Name="loopExit"/></Stop>
      <Match><Event TID="true"/></Match>
      <Metadata><Color>#009E73</Color> <ProcessDependent>true</ProcessDependent></Metadata>
    </Region>

    <!-- Each slice of that name is one instance. -->
    <Region Name="Node.Scavenge" FriendlyName="Minor GC" Guid="{834e56a9-5fc7-4541-90fb-bd539f6ea048}">
      <Start><Slice Provider="v8" Name="V8.GCScavenger"/></Start>
      <Stop><Slice Provider="v8" Name="V8.GCScavenger"/></Stop>
      <Match><Event TID="true"/></Match>
      <Metadata>
        <Color>#E8913A</Color> <ProcessDependent>true</ProcessDependent> <Routine>true</Routine>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
