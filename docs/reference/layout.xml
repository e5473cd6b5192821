<!-- The description comes first, then the functions that make an object. "Module" means something else here. -->
<doxygenlayout version="1.0">
  <navindex>
    <tab type="mainpage" title="Start"/>
    <tab type="modules" title="Topics" intro="Each topic lists its headers."/>
    <tab type="namespacelist" title="Namespaces"/>
    <tab type="classlist" title="Classes"/>
    <tab type="concepts"/>
  </navindex>
  <class>
    <detaileddescription title="Description"/>
    <includes/>
    <inheritancegraph/>
    <memberdecl>
      <nestedclasses/><publictypes/><publicstaticmethods/><publicmethods/>
      <publicattributes/><publicstaticattributes/><friends/>
    </memberdecl>
    <memberdef><typedefs/><enums/><constructors/><functions/><related/><variables/></memberdef>
    <allmemberslink/>
  </class>
  <group>
    <detaileddescription title="Description"/>
    <memberdecl>
      <nestedgroups title="Contents"/><namespaces/><concepts/><classes/>
      <defines/><typedefs/><enums/><functions/><variables/>
    </memberdecl>
    <memberdef><defines/><typedefs/><enums/><enumvalues/><functions/><variables/></memberdef>
  </group>
</doxygenlayout>
