<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>bin</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../launcher/target/gatun</directory>
      <outputDirectory/>
      <excludes>
        <!-- A start-up cache fits only the JDK and the folder that it was made for. -->
        <exclude>lib/jdk-*</exclude>
        <exclude>**/*.aot*</exclude>
        <exclude>**/*.asc</exclude>
      </excludes>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes>
        <include>*.md</include>
        <include>LICENSE</include>
        <include>docs/**</include>
        <include>examples/**</include>
        <include>benchmarks/compare</include>
        <include>benchmarks/src/main/c/*</include>
      </includes>
      <excludes>
        <exclude>examples/**/target/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
  <files>
    <file>
      <source>${project.basedir}/../benchmarks/target/gatun-benchmarks.jar</source>
      <outputDirectory>lib/bench</outputDirectory>
    </file>
    <file>
      <source>${project.basedir}/../benchmarks/target/picocli.jar</source>
      <outputDirectory>lib/bench</outputDirectory>
    </file>
  </files>
</assembly>
