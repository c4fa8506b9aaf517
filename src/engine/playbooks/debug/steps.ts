import type { StepSpec } from '../../model/task';
import { fixedStep } from '../fixed-steps';
import { diagnostician, implementer } from './fixing';
import { requestReviewer, resolver, standardsReviewer, validator } from './reviewing';

export const steps: StepSpec[] = [
  fixedStep(diagnostician, {
    key: 'diagnose',
    title: 'Find the cause',
    instructions: 'Diagnose the bug that the goal describes.',
  }),
  fixedStep(implementer, {
    key: 'implement',
    title: 'Fix it, with a test',
    instructions: 'Fix the bug that was diagnosed.',
    dependsOn: ['diagnose'],
  }),
  fixedStep(standardsReviewer, {
    key: 'standards',
    title: 'Review the code',
    instructions: 'Review the fix.',
    dependsOn: ['implement'],
  }),
  fixedStep(requestReviewer, {
    key: 'request',
    title: 'Review against the goal',
    instructions: 'Review the fix.',
    dependsOn: ['implement'],
  }),
  fixedStep(resolver, {
    key: 'resolve',
    title: 'Resolve the findings',
    instructions: "Deal with the reviews' findings.",
    dependsOn: ['standards', 'request', 'implement'],
    continues: 'implement',
  }),
  fixedStep(validator, {
    key: 'validate',
    title: 'Validate',
    instructions: 'Validate the finished fix.',
    dependsOn: ['resolve'],
  }),
];
