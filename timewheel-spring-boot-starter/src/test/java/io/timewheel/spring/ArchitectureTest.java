package io.timewheel.spring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.timewheel.spring");

  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("wiring")
        .definedBy("..spring.autoconfigure")
        .layer("actuate")
        .definedBy("..spring.actuate")
        .layer("test")
        .definedBy("..spring.test")
        .layer("durable")
        .definedBy("..spring.durable..")
        .layer("scheduler")
        .definedBy("io.timewheel.spring")
        .whereLayer("wiring")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("actuate")
        .mayOnlyBeAccessedByLayers("wiring")
        .whereLayer("test")
        .mayOnlyBeAccessedByLayers("wiring")
        .whereLayer("durable")
        .mayOnlyBeAccessedByLayers("wiring", "actuate", "test")
        .check(MAIN);
    slices().matching("io.timewheel.(**)").should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void theCoreIsUsedOnlyThroughWhatItExports() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.timewheel.internal..")
        .check(MAIN);
  }

  @Test
  void theDurablePackagesDependOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("jdbc")
        .definedBy("..durable.internal.jdbc")
        .layer("delivery")
        .definedBy("..durable.internal")
        .layer("api")
        .definedBy("..durable")
        .whereLayer("jdbc")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("delivery")
        .mayOnlyBeAccessedByLayers("jdbc")
        .check(MAIN);
    noClasses()
        .that()
        .resideInAnyPackage("..durable", "..durable.internal")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql", "javax.sql", "org.springframework.jdbc..")
        .check(MAIN);
  }

  @Test
  void oneClassUsesDbScheduler() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.DbSchedulerEngine(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.github.kagkarlsson..")
        .check(MAIN);
  }
}
