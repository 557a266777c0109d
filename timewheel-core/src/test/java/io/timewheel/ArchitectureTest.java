package io.timewheel;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private final JavaClasses main =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.timewheel");

  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("adapter")
        .definedBy("io.timewheel.adapter")
        .layer("api")
        .definedBy("io.timewheel")
        .layer("dispatch")
        .definedBy("io.timewheel.internal.dispatch")
        .layer("engine")
        .definedBy("io.timewheel.internal.engine")
        .layer("wheel")
        .definedBy("io.timewheel.internal.wheel")
        .whereLayer("api")
        .mayOnlyBeAccessedByLayers("adapter")
        .whereLayer("dispatch")
        .mayOnlyBeAccessedByLayers("api")
        .whereLayer("engine")
        .mayOnlyBeAccessedByLayers("api", "dispatch")
        .check(main);
  }

  @Test
  void theWheelHasNoClockLockOrThread() {
    noClasses()
        .that()
        .resideInAPackage("..wheel")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.util.concurrent..", "java.time..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, System.class)
        .check(main);
  }
}
