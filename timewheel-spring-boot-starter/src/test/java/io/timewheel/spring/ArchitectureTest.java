package io.timewheel.spring;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String TESTS =
      ArchitectureTest.class.getProtectionDomain().getCodeSource().getLocation().getPath();
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains(TESTS))
          .importPackages("io.timewheel.spring");

  /** The root's plain types are the bottom layer. Only the scheduler is above the internals. */
  private static final DescribedPredicate<JavaClass> JOB_TYPES =
      belongToAnyOf(Job.class, JobStatus.class, JobOptions.class);

  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitectureIgnoring(simpleName("package-info"))
        .layer("wiring")
        .definedBy("..spring.autoconfigure")
        .layer("actuate")
        .definedBy("..spring.actuate")
        .layer("test")
        .definedBy("..spring.test")
        .layer("durable")
        .definedBy("..spring.durable..")
        .layer("scheduler")
        .definedBy(belongToAnyOf(TimeWheelScheduler.class))
        .layer("job")
        .definedBy("..spring.internal.job")
        .layer("bridge")
        .definedBy("..spring.internal.bridge")
        .layer("job types")
        .definedBy(JOB_TYPES)
        .whereLayer("wiring")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("actuate")
        .mayOnlyBeAccessedByLayers("wiring")
        .whereLayer("test")
        .mayOnlyBeAccessedByLayers("wiring")
        .whereLayer("durable")
        .mayOnlyBeAccessedByLayers("wiring", "actuate", "test")
        .whereLayer("scheduler")
        .mayOnlyBeAccessedByLayers("wiring", "actuate", "test", "durable")
        .whereLayer("job")
        .mayOnlyBeAccessedByLayers("wiring", "scheduler")
        .whereLayer("bridge")
        .mayOnlyBeAccessedByLayers("wiring", "actuate", "durable", "scheduler", "job")
        .whereLayer("job types")
        .mayNotAccessAnyLayer()
        .check(MAIN);
    slices()
        .matching("io.timewheel.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(alwaysTrue(), JOB_TYPES)
        .check(MAIN);
  }

  @Test
  void theCoreIsUsedOnlyThroughWhatItExports() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.timewheel.internal..")
        .check(MAIN);
  }

  /** Each may use only those that follow it. */
  private static final List<String> DURABLE_PACKAGES =
      List.of(
          "..durable.internal",
          "..durable.internal.jdbc.store",
          "..durable.internal.jdbc.tx",
          "..durable.internal.jdbc.schema",
          "..durable.internal.jdbc",
          "..durable.internal.jdbc.dialect",
          "..durable.internal.observe",
          "..durable.internal.manual",
          "..durable.internal.delivery",
          "..durable.internal.cluster",
          "..durable.internal.handler",
          "..durable.internal.model",
          "..durable");

  @Test
  void theDurablePackagesDependOneWay() {
    for (int place = 1; place < DURABLE_PACKAGES.size(); place++) {
      noClasses()
          .that()
          .resideInAPackage(DURABLE_PACKAGES.get(place))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(DURABLE_PACKAGES.subList(0, place).toArray(String[]::new))
          .check(MAIN);
    }
  }

  @Test
  void onlyTheStoreOfDurableTimersUsesJdbc() {
    noClasses()
        .that()
        .resideInAPackage("..durable..")
        .and()
        .resideOutsideOfPackage("..durable.internal.jdbc..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.sql", "javax.sql", "org.springframework.jdbc..", "..durable.internal.jdbc..")
        .check(MAIN);
  }
}
