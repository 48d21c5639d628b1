<?xml version="1.0" encoding="utf-8"?>
<!--
  The start of an Android app, from the atrace categories am, wm and view.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Android" FriendlyName="Android" Guid="{d6434074-59f8-43cc-97fe-f4a3c87631b5}">

    <!-- The system's slice for a launch. The event that completes it names the package. -->
    <Region Name="Android.Startup" FriendlyName="App startup" Guid="{2198e97a-d0c9-4e65-8cd5-5ffe9f4c5f91}">
      <Start><Slice Provider="atrace" NameRegEx="launchingActivity#[0-9]+"/></Start>
      <Stop><Slice Provider="atrace" NameRegEx="launchingActivity#[0-9]+"/></Stop>
      <Lookup>
        <Until><Event Provider="atrace" NameRegEx="launchingActivity#[0-9]+:completed(-hot|-warm|-cold)?:.+"/></Until>
        <Payload FieldName="${EventName}" FieldValueRegEx="#([0-9]+)" TargetFieldValueRegEx="#([0-9]+)"/>
      </Lookup>
      <Owner FieldName="${EventName}" FieldValueRegEx=":([^:]+)$"/>
      <Metadata>
        <Color>#4A90E2</Color>
        <Remedy>Record an app's start with the atrace categories am, wm and view.</Remedy>
      </Metadata>
    </Region>

    <!-- Before Android 13 there is only this slice, which begins once the app is known. -->
    <Region Name="Android.Launching" FriendlyName="App startup" Guid="{3c402f7a-addb-4198-ba61-451d2cad1a51}">
      <Start><Slice Provider="atrace" NameRegEx="launching: .+"/></Start>
      <Stop><Slice Provider="atrace" NameRegEx="launching: .+"/></Stop>
      <Owner FieldName="${EventName}" FieldValueRegEx=": (.+)"/>
      <Filter><Region RegionGuid="{2198e97a-d0c9-4e65-8cd5-5ffe9f4c5f91}" Type="Out"/></Filter>
      <Metadata>
        <Color>#4A90E2</Color>
        <Remedy>Record an app's start with the atrace categories am, wm and view.</Remedy>
      </Metadata>
    </Region>

    <!-- A new process loads the app and creates its Application object. -->
    <Region Name="Android.Bind" FriendlyName="Bind application" Guid="{086fb333-5bb7-48c1-b07f-bb17c7f657f8}">
      <Start><Slice Provider="atrace" Name="bindApplication"/></Start>
      <Stop><Slice Provider="atrace" Name="bindApplication"/></Stop>
      <Metadata>
        <Color>#803E75</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Only a cold start has it: stop the app before you record.</Remedy>
      </Metadata>
    </Region>

    <!-- The activity is created, and its views inflated. -->
    <Region Name="Android.Start" FriendlyName="Activity start" Guid="{59a90c73-29ee-4ccf-8ece-b446a8328f8b}">
      <Start><Slice Provider="atrace" Name="activityStart"/></Start>
      <Stop><Slice Provider="atrace" Name="activityStart"/></Stop>
      <Metadata>
        <Color>#F78FB3</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>A hot start has none, since its activity already exists.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Android.Resume" FriendlyName="Activity resume" Guid="{4af5dda7-6170-4fcf-b57c-e7fe1bc4bd5f}">
      <Start><Slice Provider="atrace" Name="activityResume"/></Start>
      <Stop><Slice Provider="atrace" Name="activityResume"/></Stop>
      <Metadata>
        <Color>#56B4E9</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Record an app's start with the atrace categories am, wm and view.</Remedy>
      </Metadata>
    </Region>

    <!-- The main thread's work on the first frame after each resume. -->
    <Region Name="Android.Frame" FriendlyName="First frame" Guid="{2fbdb90b-5d2c-4312-9f47-feca76bef298}">
      <Start><Slice Provider="atrace" NameRegEx="Choreographer#doFrame( -?[0-9]+)?"/></Start>
      <Stop><Slice Provider="atrace" NameRegEx="Choreographer#doFrame( -?[0-9]+)?"/></Stop>
      <Filter><Region RegionGuid="{4af5dda7-6170-4fcf-b57c-e7fe1bc4bd5f}" Type="FirstAfter"/></Filter>
      <Metadata>
        <Color>#009E73</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Record an app's start with the atrace categories am, wm and view.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
